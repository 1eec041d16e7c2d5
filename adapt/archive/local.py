"""Running tasks on this machine's cores."""

import logging
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing

from adapt.archive.dispatch import KILLED, WorkerReply, run_in_worker
from adapt.archive.tasks import BatchResult, Job, Task, TaskResults
from adapt.utils.runtime import usable_cores
from adapt.utils.workers import WorkerPool, affordable_workers

logger = logging.getLogger(__name__)


def run_locally(job: Job, tasks: Sequence[Task]) -> TaskResults:
    """Run tasks in a process for each core, or in this one if the job cannot be sent to others."""
    workers = min(affordable_workers(), len(tasks)) if job.is_portable else 1
    logger.info("Running %d tasks, %d at a time", len(tasks), workers)
    return _run_in_this_process(tasks) if workers == 1 else _run_in_workers(tasks, workers)


def _run_in_this_process(tasks: Sequence[Task]) -> TaskResults:
    from adapt.archive.worker import forget_models, run_task  # It brings in torch.

    try:
        for task in tasks:
            yield run_task(task, usable_cores())
    finally:
        forget_models()


def _run_in_workers(tasks: Sequence[Task], workers: int) -> TaskResults:
    waiting = deque(tasks)
    while waiting:
        interrupted = yield from _run_until_a_worker_dies(waiting, workers)
        for task in interrupted:  # Each alone, so that only the one that kills its worker fails.
            logger.info("A worker died; trying %s again on its own", task.rows[0].id)
            died_again = yield from _run_until_a_worker_dies(deque([task]), workers=1)
            if died_again:
                yield task.failed(KILLED)


def _run_until_a_worker_dies(waiting: deque[Task], workers: int) -> Generator[list[BatchResult], None, list[Task]]:
    """Take tasks from `waiting` and yield their results. Return those that were running when a worker died."""
    cores_each = max(usable_cores() // workers, 1)
    running: dict[Future[WorkerReply], Task] = {}
    try:
        with closing(WorkerPool(workers)) as pool:
            while waiting or running:
                while waiting and len(running) < workers:
                    future = pool.submit(run_in_worker, waiting[0], cores_each)  # If it fails, the task still waits.
                    running[future] = waiting.popleft()
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield future.result().receive()
                    del running[future]
    except BrokenExecutor:
        return list(running.values())
    return []
