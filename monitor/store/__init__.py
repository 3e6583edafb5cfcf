"""Tables, encryption, transactions and backup.

A query is a plain function whose first argument is a `Transaction`, and `Store.run` runs it. A
query that never writes is declared with `@read_only`.
"""
