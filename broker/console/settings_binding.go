package console

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-mq/millrace/broker/console/internal/text"
)

type binding struct {
	value string
	set   func(label, value string) error
}

func bindFlag(p *bool) binding {
	value := "no"
	if *p {
		value = "yes"
	}
	return binding{value, func(_, value string) error {
		*p = value == "yes"
		return nil
	}}
}

// bindText spells the empty value as zero.
func bindText[T ~string](p *T, zero T) binding {
	return binding{string(cmp.Or(*p, zero)), func(_, value string) error {
		if *p = T(value); *p == zero {
			*p = ""
		}
		return nil
	}}
}

func bindLines(p *[]string) binding {
	return binding{strings.Join(*p, "\n"), func(_, value string) error {
		typed := lines(value)
		for _, old := range *p {
			// One that the page had to spell out is still the same topic.
			if i := slices.Index(typed, string(text.Visible([]byte(old)))); i >= 0 {
				typed[i] = old
			}
		}
		*p = typed
		return nil
	}}
}

// bindNumber spells zero as a blank, and -1 as a word if it has one.
func bindNumber[N ~int | ~int64](p *N, minusOne, value string, parse func(label, value string) (N, error)) binding {
	switch *p {
	case 0:
		value = ""
	case -1:
		value = minusOne
	}
	return binding{value, func(label, value string) (err error) {
		if *p = -1; value == "" || value != minusOne {
			*p, err = parse(label, value)
		}
		return err
	}}
}

func bindWhole[N int | int64](p *N, minusOne string) binding {
	return bindNumber(p, minusOne, strconv.FormatInt(int64(*p), 10), func(label, value string) (N, error) {
		n, err := parseWhole(label, value)
		return N(n), err
	})
}

func bindDuration(p *time.Duration, minusOne string) binding {
	return bindNumber(p, minusOne, strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(p.String()), parseDuration)
}

func bindShare(p *float64) binding {
	value := ""
	if *p != 0 {
		value = strconv.FormatFloat(*p, 'f', -1, 64)
	}
	return binding{value, func(label, value string) (err error) {
		if *p, err = strconv.ParseFloat(cmp.Or(value, "0"), 64); err != nil {
			return invalid("%s must be a number, not %.40q", label, value)
		}
		return nil
	}}
}
