# For admins, unless they are given other policies: everything.

path "*" { capabilities = ["create", "read", "update", "patch", "delete", "list", "sudo"] }
