"""Records a team's rounds and sent answers on disk, so that a run can resume after a crash."""

import json
from pathlib import Path
from typing import Any

from monitor.plugin_api.errors import InputError
from monitor.replay.manifest import write_json


class Journal:
    def __init__(self, folder: Path, options: dict[str, Any]) -> None:
        """Open the journal. An existing one can be resumed only with the same `options`."""
        self._rounds, self._file = folder / "rounds", folder / "state.json"
        self._rounds.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._state: dict[str, Any] = {"game": options, "round": 0, "emissions": {}}
        # The current round's answers: those accepted, and those sent without a reply so far.
        self._state |= {"sent": [], "attempted": []}
        if self._file.exists():
            try:
                saved = self._state | json.loads(self._file.read_text("utf-8"))
            except (ValueError, TypeError):
                raise InputError(f"{self._file}: the file is damaged") from None
            if changed := [key for key in options if saved["game"].get(key) != options[key]]:
                raise InputError(
                    f"{folder} holds a run with other {' and '.join(changed)}; "
                    "give the same options to resume it, or another --out"
                )
            self._state = saved

    @property
    def round(self) -> int:
        return int(self._state["round"])

    @property
    def emissions(self) -> dict[str, Any]:
        return dict(self._state["emissions"])

    def file(self, number: int) -> Path:
        return self._rounds / f"round_{number}.json"

    def items(self, number: int) -> Any:
        """Return a round as the server sent it."""
        try:
            return json.loads(self.file(number).read_text("utf-8"))
        except ValueError:
            raise InputError(f"{self.file(number)}: the file is damaged") from None

    def write_next_round(self, items: Any) -> None:
        write_json(self.file(self.round + 1), items)

    def start_next_round(self) -> None:
        self._save(round=self.round + 1, sent=[], attempted=[])

    def is_sent(self, entry: str) -> bool:
        return entry in self._state["sent"]

    def add_sent(self, entry: str, emissions: dict[str, Any]) -> None:
        self._save(sent=[*self._state["sent"], entry], emissions=emissions)

    def was_attempted(self, entry: str) -> bool:
        return entry in self._state["attempted"]

    def add_attempt(self, entry: str) -> None:
        self._save(attempted=sorted({*self._state["attempted"], entry}))

    def forget(self, entry: str) -> None:
        """Record that the server does not have this answer."""
        self._save(**{k: [e for e in self._state[k] if e != entry] for k in ("sent", "attempted")})

    def _save(self, **changes: Any) -> None:
        self._state |= changes
        write_json(self._file, self._state)
