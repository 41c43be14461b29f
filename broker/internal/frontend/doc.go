// Package frontend has what the front ends share: listening, checking settings, logging in and contracts.
package frontend
