import subprocess
import sys
from pathlib import Path


def test_demo_tells_the_story_with_nothing_installed(tmp_path):
    demo = Path(__file__).parents[1] / "scripts" / "demo.py"
    told = subprocess.check_output([sys.executable, "-I", "-S", demo], cwd=tmp_path, text=True)
    assert "When step 1 prints      disk <disk: 41 to 47>%" in told
    assert "prints: disk 42%, users 132\n   Kata replies: All good: disk 42%, 132 users." in told
    assert "because disk was 96, and the model has passed 41 to 47." in told
    assert "Requests a day: 288 before, 10 after" in told
    assert "could become the tool find_todo (/kata review 1)" in told
    assert "confidence 0.78" in told
    assert "6 src/tax rules.py" in told
    assert "Requests saved: 2 of 4" in told
    assert list(tmp_path.iterdir()) == []
