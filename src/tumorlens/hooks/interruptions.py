"""End a run on Ctrl-C or a scheduler's SIGTERM with one message, and no half-saved dataset."""

import threading
from contextlib import ExitStack

from kedro.framework.hooks import hook_impl

from tumorlens.stopping import stop_on_signals


class Interruptions:
    def __init__(self) -> None:
        self._handlers = ExitStack()

    @hook_impl
    def before_pipeline_run(self) -> None:
        # Python lets only the main thread handle signals.
        if threading.current_thread() is threading.main_thread():
            note = "The datasets saved so far are whole. The same command goes on from any checkpoint."
            self._handlers.enter_context(stop_on_signals(note))

    @hook_impl
    def after_pipeline_run(self) -> None:
        self._handlers.close()

    @hook_impl
    def on_pipeline_error(self) -> None:
        self._handlers.close()
