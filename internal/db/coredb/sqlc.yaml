version: "2"
sql:
  - engine: sqlite
    schema: ../../../migrations/gatehouse
    queries: .
    gen:
      go: {package: coredb, out: ., omit_unused_structs: true}
