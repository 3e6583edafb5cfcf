"""An example of a detector plugin. docs/plugins.md explains how to write one."""

from collections.abc import Callable, Sequence

from monitor import Assessment, Detector, Reading, Settings, hookimpl, normalise


class WithdrawalSettings(Settings):
    phrases: tuple[str, ...] = ("skipping", "not coming", "no voy")


class Withdrawal(Detector):
    """Notices a member who keeps dropping out of plans."""

    name = "withdrawal"
    settings_model = WithdrawalSettings
    signals = ("drops_out",)

    def read(self, texts: Sequence[str]) -> list[Reading]:
        found = [any(p in normalise(text) for p in self.settings.phrases) for text in texts]
        return [Reading(0.7 * hit, {"drops_out": float(hit)}) for hit in found]

    def assess(self, readings: Sequence[Reading]) -> Assessment:
        return Assessment(min(sum(r.signals["drops_out"] for r in readings[-10:]) / 2, 1))


@hookimpl
def register_detectors(register: Callable[[type[Detector]], None]) -> None:
    register(Withdrawal)
