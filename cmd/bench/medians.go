package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
)

// median is one entry of bench.json.
type median struct {
	Case   string  `json:"case"`
	System string  `json:"system"`
	Value  float64 `json:"value"`
	Unit   unit    `json:"unit"`
}

func (r results) medians() []median {
	medians := make([]median, len(r))
	for i, s := range r {
		medians[i] = median{s.benchCase.name, s.system.name, math.Round(s.median()*100) / 100, s.benchCase.unit}
	}
	return medians
}

func writeMedians(path string, medians []median) error {
	data, err := json.MarshalIndent(medians, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(data, '\n'), 0o644)
}

func readMedians(path string) (medians []median, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &medians); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return medians, nil
}
