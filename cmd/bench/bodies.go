package main

import (
	"crypto/rand"
	"fmt"
)

const (
	defaultBodyBytes = 256
	// numberDigits is the width of the decimal number that starts each body.
	numberDigits = 12
)

// makeBodies numbers them from 0. The rest of each is random: text that JSON need not escape,
// unless the workload wants bytes that nothing can compress.
func makeBodies(count int, w workload) [][]byte {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	bodies := make([][]byte, count)
	for n := range bodies {
		body := make([]byte, w.size())
		rand.Read(body)
		if !w.incompressible {
			for i, b := range body {
				body[i] = letters[int(b)%len(letters)]
			}
		}
		copy(body, numberText(n))
		bodies[n] = body
	}
	return bodies
}

func numberText(n int) string { return fmt.Sprintf("%0*d", numberDigits, n) }

// numberOf returns -1 for a body that has no number.
func numberOf(body []byte) (n int) {
	if len(body) < numberDigits {
		return -1
	}
	for _, digit := range body[:numberDigits] {
		if digit < '0' || digit > '9' {
			return -1
		}
		n = n*10 + int(digit-'0')
	}
	return n
}
