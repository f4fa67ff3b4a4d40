"""What ties a kata to a scheduled job."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Duty:
    """The job as it was when the kata was learned, and how its owner wants ticks answered."""

    job: str
    setting: str  # digest of the job's words, skills and folder
    wake_on: tuple[str, ...] = ()  # if given, every tick is answered unless a result holds one
    reply: str | None = None  # the owner's, in place of what the model used to say
    always_ask: bool = False
