version: "2"
sql:
  - engine: sqlite
    schema: ../../../../migrations/secrets
    queries: .
    gen:
      go:
        package: store
        out: .
        query_parameter_limit: 5
        overrides:
          - {column: "*.cas_required", go_type: bool}
          - {column: tokens.renewable, go_type: bool}
