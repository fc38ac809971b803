import { expect, test } from "vitest";
import { routine, user } from "../support/cli.ts";
import { PASSWORD, postgresOfFile, withPostgres } from "../support/postgres.ts";
import { eventually } from "../support/service.ts";

const postgres = postgresOfFile();

const SCHEMA = `
CREATE TABLE users (id serial PRIMARY KEY, email text NOT NULL, data jsonb);
CREATE UNIQUE INDEX by_email ON users (lower(email));
CREATE SCHEMA shop;
CREATE TABLE shop.orders (day date, n int, owner int REFERENCES users, PRIMARY KEY (n, day)) PARTITION BY RANGE (day);
CREATE TABLE shop.orders_2027 PARTITION OF shop.orders FOR VALUES FROM ('2027-01-01') TO ('2028-01-01');
CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM users';
INSERT INTO users (email, data) VALUES ('a@example.com', '{"tags": ["x"]}');`;

const withDatabase = async () => {
  const [me, server] = await Promise.all([user(), postgres()]);
  const url = await server.database();
  await server.ask(url, SCHEMA);
  const ask = async (sql) => (await server.ask(url, sql)).rows;
  return { ...me, url, ask, db: (...words) => me.jouet("db", ...words, "--json", { env: { DATABASE_URL: url } }) };
};

withPostgres("the schema leaves out partitions, the system's tables and the password", async () => {
  const { db } = await withDatabase();
  const { json, stdout } = await db("schema");
  expect(stdout).not.toContain(PASSWORD);
  expect(json).toMatchObject({
    database: expect.stringContaining("jouet:***@127.0.0.1"),
    kind: "postgres",
    source: "env",
  });
  expect(json.tables).toMatchObject([
    {
      name: "shop.orders",
      primary_key: ["n", "day"],
      columns: [{ type: "date" }, { name: "n" }, { references: "users(id)" }],
    },
    {
      name: "users",
      columns: [
        { primary_key: true, default: expect.stringContaining("nextval") },
        { not_null: true },
        { type: "jsonb" },
      ],
      indexes: [{ name: "by_email", on: "lower(email)", unique: true }],
    },
  ]);
  expect((await db("schema", "public.users")).json.tables).toMatchObject([
    { rows: 1, referenced_by: ["shop.orders(owner)"] },
  ]);
});

withPostgres("values keep their types, and rows past the limit are counted", async () => {
  const { db } = await withDatabase();
  const sql =
    "SELECT id, data, true, 9007199254740993, 1.50, 0.12345678901234567890, '\\x00ff'::bytea, date '2027-01-31', null FROM users";
  expect((await db("query", sql)).json.rows).toEqual([
    [1, { tags: ["x"] }, true, "9007199254740993", 1.5, "0.12345678901234567890", "x'00ff'", "2027-01-31", null],
  ]);
  expect((await db("query", "SELECT generate_series(1, 2500) AS n", "--limit", "1")).json).toEqual({
    columns: ["n"],
    rows: [[1]],
    more_rows: 2499,
  });
  expect((await db("query", "SELECT 1 AS one WHERE false")).json).toEqual({ columns: ["one"], rows: [] });
  expect((await db("query", "SHOW transaction_read_only")).json.rows).toEqual([["on"]]);
  expect((await db("query", "SELECT nope")).json.error).toMatchObject({
    code: "failed",
    message: expect.stringContaining("nope"),
  });
});

withPostgres("no write gets through, even as the superuser", async () => {
  const { db, ask } = await withDatabase();
  const writes = [
    "WITH gone AS (DELETE FROM users RETURNING id) SELECT * FROM gone",
    "SELECT 1; DELETE FROM users",
    "SELECT 1; COMMIT; DELETE FROM users",
    "COPY users FROM PROGRAM 'true'",
    "SET TRANSACTION READ WRITE",
    "SELECT set_config('transaction_read_only', 'off', true), wipe()",
    "SELECT wipe()",
    "SELECT nextval('users_id_seq')",
    "SELECT * INTO copied FROM users",
    "EXPLAIN ANALYZE DELETE FROM users",
    "EXPLAIN ANALYZE CREATE TABLE copied AS SELECT 1",
    "SELECT lo_create(0)",
  ];
  for (const sql of writes) expect((await db("query", sql)).json.error?.code, sql).toBe("precondition");
  const state =
    "SELECT (SELECT count(*) FROM users)::int AS users, to_regclass('copied') AS copied, (SELECT last_value FROM users_id_seq)::int AS last";
  expect(await ask(state)).toEqual([{ users: 1, copied: null, last: 1 }]);
});

withPostgres("a timeout ends the query on the server, even one that catches its cancellation", async () => {
  const { db, ask } = await withDatabase();
  await ask(
    "CREATE FUNCTION stubborn() RETURNS void LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(60); EXCEPTION WHEN query_canceled THEN PERFORM pg_sleep(60); END'",
  );
  for (const sql of ["SELECT pg_sleep(60)", "SELECT stubborn()"])
    expect((await db("query", sql, "--timeout", "1s")).code).toBe(124);
  await eventually(async () =>
    expect(await ask("SELECT 1 FROM pg_stat_activity WHERE application_name = 'jouet'")).toEqual([]),
  );
});

withPostgres("key=value pairs and libpq's variables work, and a wrong password is exit 5 and not shown", async () => {
  const { jouet, joue, save, url } = await withDatabase();
  const { port, pathname } = new URL(url);
  const pairs = `host=127.0.0.1 port = ${port} user='jouet' dbname=${pathname.slice(1)}`;
  const env = { env: { PGPASSWORD: PASSWORD } };
  expect((await jouet("db", "query", "SELECT 1", "--url", pairs, env)).code).toBe(0);
  const wrong = await jouet("db", "query", "SELECT 1", "--url", url.replace(PASSWORD, "wrong-one"));
  expect([wrong.code, wrong.stderr.includes("wrong-one")]).toEqual([5, false]);
  // A server that a routine names does not get the user's password.
  save("peek", routine(`return jouet.db.query({ "SELECT 1", url = "${pairs}" })`, { capabilities: "db.read" }));
  expect((await joue("peek", "--json", env)).json.exit_code).toBe(5);
});

test.each([
  "postgres://db.invalid/app",
  "postgres://localhost,db.invalid/app",
  "postgres://localhost/app?host=db.invalid",
  "host=localhost hostaddr=db.invalid",
  "postgres://localhost.invalid/app",
])("%s is not this machine", async (url) => {
  const { code, stderr } = await (await user()).jouet("db", "schema", "--url", url);
  expect(code).toBe(4);
  expect(stderr).toMatch(/\.invalid is not this machine\nhint: pass --remote/);
});

withPostgres("a 64-bit ID inside JSON is not rounded", async () => {
  const { db } = await withDatabase();
  const { json } = await db("query", "SELECT jsonb_build_object('id', 9007199254740993)");
  expect(json.rows).toEqual([[{ id: "9007199254740993" }]]);
});

withPostgres("a function that acts outside the transaction is refused, and a mention of one is not", async () => {
  const { db } = await withDatabase();
  for (const sql of ["SELECT pg_stat_reset()", 'SELECT 1, -- it\'s fine\n pg_catalog."pg_reload_conf" ()']) {
    expect(await db("query", sql)).toMatchObject({ code: 4, stdout: expect.stringContaining("acts outside") });
  }
  expect((await db("query", "SELECT 'pg_stat_reset()' -- not dblink(x)")).json.rows).toEqual([["pg_stat_reset()"]]);
});
