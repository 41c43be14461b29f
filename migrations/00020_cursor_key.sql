-- +goose NO TRANSACTION
-- +goose Up

-- Seals the cursors that point at what their holders may not see. The first node to need it makes it.
ALTER TABLE mq_cluster ADD COLUMN cursor_key VARBINARY(32) NOT NULL DEFAULT '';
