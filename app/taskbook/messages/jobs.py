"""Why a job failed, and where a worker trains."""

from taskbook.messages.base import Message


class ProcessKilled(Message):
    code = "process_killed"
    wording = "Its process was killed, perhaps for lack of memory."


class LeaseLapsed(Message):
    code = "lease_lapsed"
    wording = "The {lane} process stopped answering."

    lane: str


class DaskWorkerLost(Message):
    code = "dask_worker_lost"
    wording = "Its Dask worker was lost."


class OutageEachTime(Message):
    code = "outage_each_time"
    wording = "The database failed under it {times} times, so it may be the cause. {outage}"

    times: int
    outage: str


class InternalError(Message):
    code = "internal_error"
    wording = "It met an error ({error}). The server's log has the details."

    error: str


class OwnMachine(Message):
    code = "own_machine"
    wording = "its own machine, {slots} at a time"

    slots: int


class DaskCluster(Message):
    code = "dask_cluster"
    wording = "Dask at {address}"

    address: str


class DaskUnreachable(Message):
    code = "dask_unreachable"
    wording = "Dask at {address} cannot be reached, so nothing trains."

    address: str


class DaskHasNoWorkers(Message):
    code = "dask_has_no_workers"
    wording = "Dask at {address} has no workers, so nothing trains."

    address: str
