package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const description = `{"openapi": "3.1.0", "info": {"title": "t", "version": "1"},
"paths": {
	"/ping": {"get": {"responses": {"204": {"description": ""}}}},
	"/queues": {"post": {
		"parameters": [{"name": "max", "in": "query", "schema": {"type": "integer", "default": 10}}],
		"requestBody": {"content": {"application/json": {"schema": {"type": "object", "properties": {"ttl": {"type": "string"}}}}}},
		"responses": {"200": {"description": "", "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Queue"}}}}}
	}}
},
"components": {"schemas": {"Queue": {"type": "object", "properties": {
	"note": {"type": "string"}, "state": {"type": "string", "enum": ["ready"]}, "id": {"type": "string"}}, "required": ["id"]
}}}}`

func TestOpenAPIBreaks(t *testing.T) {
	for name, c := range map[string]struct{ from, to, broken string }{
		"a route is removed":                    {`"/ping"`, `"/pong"`, "api-path-removed"},
		"a method is removed":                   {`"get"`, `"put"`, "api-removed"},
		"a required response field is removed":  {`, "id": {"type": "string"}}, "required": ["id"]`, `}`, "response-required-property-removed"},
		"an optional response field is removed": {`"note": {"type": "string"},`, ``, "response-optional-property-removed"},
		"a response field is retyped":           {`"note": {"type": "string"}`, `"note": {"type": "integer"}`, "response-property-type-changed"},
		"a parameter becomes required":          {`"in": "query"`, `"in": "query", "required": true`, "request-parameter-became-required"},
		"a parameter is removed":                {`"max"`, `"most"`, "request-parameter-removed"},
		"a default changes":                     {`"default": 10`, `"default": 1`, "default-value-changed"},
		"a request field is removed":            {`"ttl"`, `"life"`, "request-property-removed"},
		"a request field becomes required":      {`"properties": {"ttl"`, `"required": ["ttl"], "properties": {"ttl"`, "request-property-became-required"},

		"a route is added":          {`"/ping"`, `"/new": {"get": {"responses": {"204": {"description": ""}}}}, "/ping"`, ""},
		"a parameter is added":      {`"parameters": [`, `"parameters": [{"name": "wait", "in": "query", "schema": {"type": "string"}}, `, ""},
		"a response field is added": {`"note"`, `"age": {"type": "string"}, "note"`, ""},
		"a response value is added": {`["ready"]`, `["ready", "dead"]`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			require.Contains(t, description, c.from)
			breaks, err := openAPIBreaks([]byte(description), []byte(strings.Replace(description, c.from, c.to, 1)))
			require.NoError(t, err)
			assertBreaks(t, breaks, c.broken)
		})
	}
}
