package broker

import (
	"errors"
	"fmt"
	"time"

	"github.com/millrace-mq/millrace/broker/queue"
)

func atLeast[T int | time.Duration](name string, value, least T) error {
	if value < least {
		return fmt.Errorf("%s is %v, and must be at least %v", name, value, least)
	}
	return nil
}

func atMost[T int | time.Duration](name string, value, most T) error {
	if value > most {
		return fmt.Errorf("%s is %v, and must be at most %v", name, value, most)
	}
	return nil
}

// invalid gives the problems of a call's arguments their kind. It returns nil if there are none.
func invalid(problems ...error) error {
	if err := errors.Join(problems...); err != nil {
		return fmt.Errorf("%w: %w", queue.ErrInvalid, err)
	}
	return nil
}
