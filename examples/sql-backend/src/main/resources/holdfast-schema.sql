CREATE SEQUENCE IF NOT EXISTS holdfast_grants;
CREATE TABLE IF NOT EXISTS holdfast_locks (
  namespace    VARCHAR NOT NULL,
  name         VARCHAR NOT NULL,
  claim_id     VARCHAR NOT NULL UNIQUE,
  owner        VARCHAR NOT NULL,
  expires_at   TIMESTAMP(9) WITH TIME ZONE NOT NULL,
  grant_number BIGINT,
  PRIMARY KEY (namespace, name)
);
