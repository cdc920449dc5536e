-- A reply cache of format 1. Every later release must read it, so never edit this file.
PRAGMA user_version = 1;
CREATE TABLE entries (key TEXT PRIMARY KEY, value BLOB NOT NULL);
INSERT INTO entries VALUES (
  '96be26b96f6c89505d1ccea4b63a93cf',
  '{"model": "judge@http://127.0.0.1:8000/v1", "text": "A2", "logprob": -0.25, "cut_off": false, "input_tokens": 21, "output_tokens": 2}'
);
