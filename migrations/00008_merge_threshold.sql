-- +goose NO TRANSACTION
-- +goose Up

-- A queue empties its pages from one end. By default InnoDB tries to merge a page at each purged row
-- once it is half empty, which doubles the cost of purging. This changes no row.
ALTER TABLE mq_message COMMENT = 'MERGE_THRESHOLD=5';
