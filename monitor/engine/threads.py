"""Reads messages that come with their thread. Only corpora and competitions have such messages."""

from collections.abc import Mapping

from monitor.engine.context import Progress, ResultCache
from monitor.engine.core import Engine
from monitor.engine.reading import BULK_BATCHES, Results, batches
from monitor.plugin_api.threads import Thread


def read_threads(
    engine: Engine, texts: Mapping[Thread, str], cache: ResultCache | None, progress: Progress
) -> dict[Thread, Results]:
    """Read each thread once. A detector without `read_threads` gets only the user's own text."""
    results = {thread: cache.get(thread) if cache else {} for thread in texts}
    unread = [thread for thread, own in results.items() if len(own) < len(engine.readers)]
    skipped: Results = dict.fromkeys(engine.thread_readers)
    for part in batches([thread.whole_text for thread in unread], BULK_BATCHES):
        batch = unread[part]
        read = engine.read_fully([texts[t] for t in batch], [results[t] | skipped for t in batch])
        for thread, own in zip(batch, read, strict=True):
            results[thread] |= {name: r for name, r in own.items() if name not in skipped}
        for name in engine.thread_readers:
            wanted = [thread for thread in batch if name not in results[thread]]
            for thread, result in zip(wanted, engine.read_threads(name, wanted), strict=True):
                results[thread][name] = result
        if cache:
            cache.put({thread: results[thread] for thread in batch})
        progress(part.stop, len(unread))
    return results
