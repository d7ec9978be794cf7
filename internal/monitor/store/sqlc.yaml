version: "2"
sql:
  - engine: sqlite
    schema: ../../../migrations/gatehouse/0004_monitor.sql
    queries: .
    gen:
      go: {package: store, out: ., omit_unused_structs: true}
