CREATE TABLE IF NOT EXISTS schema_versions (version BIGINT PRIMARY KEY);
CREATE FUNCTION now_ms() RETURNS BIGINT LANGUAGE sql STABLE
  AS 'SELECT CAST(extract(epoch FROM statement_timestamp()) * 1000 AS BIGINT)';
CREATE TABLE entries (key TEXT COLLATE "C" PRIMARY KEY, value TEXT NOT NULL, expires_at BIGINT);
CREATE INDEX entries_expiry ON entries (expires_at) WHERE expires_at IS NOT NULL;
CREATE TABLE inbox (seq BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, guid TEXT NOT NULL, event TEXT NOT NULL, tries BIGINT NOT NULL, due_at BIGINT NOT NULL);
CREATE INDEX inbox_due ON inbox (due_at, seq);
CREATE TABLE bodies (seq BIGINT PRIMARY KEY, body BYTEA NOT NULL);
CREATE TABLE runs (
  seq BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, id TEXT NOT NULL UNIQUE, key TEXT NOT NULL, automation TEXT NOT NULL,
  trigger_kind TEXT NOT NULL, repo TEXT, pr BIGINT, lane TEXT NOT NULL, tenant TEXT NOT NULL,
  collapses BIGINT NOT NULL, fires BIGINT NOT NULL, depth BIGINT NOT NULL, looks BIGINT NOT NULL, missed BIGINT,
  max_runs BIGINT, max_runs_per_day BIGINT,
  status TEXT NOT NULL, reason TEXT, exit_code BIGINT, queued_at BIGINT NOT NULL, started_at BIGINT, duration_ms BIGINT,
  is_next BIGINT NOT NULL, not_before BIGINT NOT NULL, attempts BIGINT NOT NULL, number BIGINT,
  owner TEXT, lease_until BIGINT, bytes BIGINT NOT NULL
);
CREATE INDEX runs_next ON runs (not_before, seq) WHERE is_next = 1;
CREATE INDEX runs_open ON runs (lane, status, seq) WHERE status IN ('queued', 'running');
CREATE INDEX runs_leased ON runs (owner) WHERE owner IS NOT NULL;
CREATE INDEX runs_by_key ON runs (key, seq);
CREATE INDEX runs_by_time ON runs (queued_at, status);
CREATE TABLE run_parts (seq BIGINT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (seq, name));
CREATE TABLE writes (id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, seq BIGINT NOT NULL, at BIGINT NOT NULL, entry TEXT NOT NULL, outcome TEXT);
CREATE INDEX writes_by_run ON writes (seq);
