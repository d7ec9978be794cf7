version: "2"
sql:
  - engine: sqlite
    schema: ../../../../migrations/docgen
    queries: .
    gen:
      go: {package: store, out: ., omit_unused_structs: true}
