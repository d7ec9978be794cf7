# For security staff, unless they are given other policies: every secret in
# secret/, but not the mount's settings, other mounts, policies or tokens.

path "secret/*" { capabilities = ["create", "read", "update", "patch", "delete", "list"] }
path "secret/config" { capabilities = ["read"] }
