"""The waits, in seconds, that steer a run over many pools."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pacing:
    poll: float = 0.05
    # A process takes about a second to import and load the kernels, so it repays only a longer wait.
    worth_starting: float = 2.0
    # A chunk hands back the pools that it has not begun by then. One hard pool thus holds up no others, and
    # an interrupt loses little finished work.
    chunk_deadline: float = 1.0
    connecting: float = 10.0
    waiting_for_a_worker: float = 60.0


USUAL_PACING = Pacing()
