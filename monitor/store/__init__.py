"""Tables, encryption, transactions and backup.

Each query is a plain function of a `Transaction`, run by `Store.run`.
"""
