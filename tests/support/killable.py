"""`monitor`, which sends itself SIGKILL just before or after one kind of transaction."""

import os
import signal
import sys

from monitor.cli import main
from monitor.store.database import Store

moment, name = sys.argv[1].split()
real_run = Store.run


async def run(self, query, *args, **kwargs):
    if (moment, name) == ("before", query.__name__):
        os.kill(os.getpid(), signal.SIGKILL)

    def watched(tx):
        result = query(tx, *args, **kwargs)
        if (moment, name) == ("during", query.__name__):
            tx.session.flush()
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    result = await real_run(self, watched)
    if (moment, name) == ("after", query.__name__):
        os.kill(os.getpid(), signal.SIGKILL)
    return result


Store.run = run
main(sys.argv[2:])
