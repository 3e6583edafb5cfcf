"""The engine, which turns texts into readings and readings into decisions.

The live service and replay both run this same code. It uses no database and no network, apart from
an optional Ray cluster.
"""
