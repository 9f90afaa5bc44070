import shlex
import shutil

import pytest
from answers import PENGUINS, USARRESTS

from covey.cli import main


@pytest.fixture
def covey(capsys, tmp_path, monkeypatch):
    """Run a command line in a folder with two tables; return its output, or for a failure its error."""
    monkeypatch.chdir(tmp_path)
    for table in PENGUINS, USARRESTS:
        shutil.copy(table, tmp_path)

    def run(line, code=0):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        out, err = capsys.readouterr()
        assert stop.value.code == code, err
        assert not (code and out)
        return err if code else out

    return run
