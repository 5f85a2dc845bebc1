import os

import pytest
from jupyter_client.manager import start_new_kernel
from waiting import HANG

from captionlab.progress import progress

CELL = "from captionlab.progress import progress\nfor _ in progress(range(3), desc='steps', mininterval=0): pass"


def test_a_terminal_gets_the_bar_on_standard_error(capsys):
    assert list(progress("abc", desc="letters", disable=False)) == ["a", "b", "c"]
    out, err = capsys.readouterr()
    assert out == "" and "letters" in err


@pytest.mark.slow
def test_a_live_notebook_gets_a_line_that_ends_empty_and_a_batch_run_gets_standard_error():
    manager, client = start_new_kernel(
        startup_timeout=HANG, env={key: value for key, value in os.environ.items() if key != "TQDM_DISABLE"}
    )
    try:
        live, batch = [], []
        client.execute_interactive(CELL, allow_stdin=True, output_hook=live.append)
        client.execute_interactive(CELL, allow_stdin=False, output_hook=batch.append)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    shown = [message["content"]["data"] for message in live if "display" in message["msg_type"]]
    assert "stream" not in {message["msg_type"] for message in live}
    assert "3/3" in shown[-2]["text/plain"] and shown[-1] == {"text/html": ""}
    assert {message["content"]["name"] for message in batch if message["msg_type"] == "stream"} == {"stderr"}
