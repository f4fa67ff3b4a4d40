import subprocess
import sys
from pathlib import Path


def test_demo_tells_the_story_with_nothing_installed(tmp_path):
    demo = Path(__file__).parents[1] / "scripts" / "demo.py"
    told = subprocess.check_output([sys.executable, "-I", "-S", demo], cwd=tmp_path, text=True)
    assert "Requests a day: 288 before, 8 after" in told
    assert "woken with that result, and says: One order is waiting." in told
    assert "confidence 0.78" in told
    assert "6 src/tax rules.py" in told
    assert "Requests saved: 2 of 4" in told
    assert list(tmp_path.iterdir()) == []
