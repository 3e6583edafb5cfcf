"""The built-in policies."""

from collections.abc import Callable

from monitor import Policy, hookimpl


@hookimpl
def register_policies(register: Callable[[type[Policy]], None]) -> None:
    from monitor_policies.assessed import Historic, Threshold
    from monitor_policies.evidence import Evidence

    register(Evidence)
    register(Threshold)
    register(Historic)
