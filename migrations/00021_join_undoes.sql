-- +goose NO TRANSACTION
-- +goose Up

-- Whether a join comes of a workflow's undo step, so that its messages are marked as that step's were.
ALTER TABLE mq_join ADD COLUMN undoes BOOLEAN NOT NULL DEFAULT FALSE;
