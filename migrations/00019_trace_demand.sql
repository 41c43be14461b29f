-- +goose NO TRANSACTION
-- +goose Up

-- How many messages a second a node would trace, if that is more than its share of what all may trace together.
ALTER TABLE mq_node ADD COLUMN trace_demand INT NOT NULL DEFAULT 0;
