package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/oasdiff/oasdiff/checker"
	"github.com/oasdiff/oasdiff/diff"
	"github.com/oasdiff/oasdiff/load"
)

// levels corrects oasdiff, which lets a response lose what is optional and a default change, and which
// forbids a new value of a response's enum, such as a new kind of event.
var levels = map[string]checker.Level{
	checker.ResponseOptionalPropertyRemovedId:     checker.ERR,
	checker.OptionalResponseHeaderRemovedId:       checker.ERR,
	checker.ResponsePropertyEnumValueRemovedId:    checker.ERR,
	checker.RequestParameterDefaultValueChangedId: checker.ERR,
	checker.RequestPropertyDefaultValueChangedId:  checker.ERR,
	checker.APIOperationIdRemovedId:               checker.ERR,
	checker.APIPathRemovedWithDeprecationId:       checker.ERR,
	checker.APIRemovedWithDeprecationId:           checker.ERR,
	checker.ResponsePropertyEnumValueAddedId:      checker.INFO,
}

func fetchOpenAPI(ctx context.Context, root string) ([]byte, error) {
	document, err := runGo(ctx, root, "run", "./scripts/withmysql", "go", "run", "./scripts/describe")
	if err != nil {
		return nil, err
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, bytes.TrimSpace(document), "", " "); err != nil {
		return nil, err
	}
	return append(indented.Bytes(), '\n'), nil
}

func openAPIBreaks(recorded, current []byte) ([]string, error) {
	before, err := openapi3.NewLoader().LoadFromData(recorded)
	if err != nil {
		return nil, err
	}
	after, err := openapi3.NewLoader().LoadFromData(current)
	if err != nil {
		return nil, err
	}
	report, sources, err := diff.GetWithOperationsSourcesMap(diff.NewConfig(), &load.SpecInfo{Spec: before}, &load.SpecInfo{Spec: after})
	if err != nil {
		return nil, err
	}
	var breaks []string
	rules, english := checker.NewConfig(checker.GetAllChecks(), checker.WithSeverityLevels(levels)), checker.NewDefaultLocalizer()
	for _, c := range checker.CheckBackwardCompatibility(rules, report, sources) {
		breaks = append(breaks, fmt.Sprintf("%s %s: %s [%s]", c.GetOperation(), c.GetPath(), c.GetUncolorizedText(english), c.GetId()))
	}
	return breaks, nil
}
