"""What a player should study first, in words."""

from bgai.records.review.shapes import PlainEstimate, Topic
from bgai.text import counted

_FEWEST_MISTAKES = 3  # one or two blunders are no habit
_SUBJECTS = {
    "opening": "the opening",
    "middle game": "the middle game",
    "priming": "priming games",
    "back game": "back games",
    "attack": "attacks on a checker on the bar",
    "holding game": "holding games",
    "contact bearoff": "bearing off with contact",
    "race": "races",
    "bearoff": "the bearoff",
    "missed double": "missed doubles",
    "wrong double": "wrong doubles",
    "wrong take": "wrong takes",
    "wrong pass": "wrong passes",
}


def advise(overall: PlainEstimate | None, kinds: list[Topic], cube: list[Topic]) -> tuple[str | None, list[str]]:
    """The costliest weak topic that has enough decisions and mistakes, and sentences that end with it."""
    by_cost = sorted(kinds + cube, key=lambda row: -row["error"])
    habits = [row for row in by_cost if row["enough"] and row["mistakes"] >= _FEWEST_MISTAKES]
    sentences = []
    if thin := [row for row in by_cost if not row["enough"] and row["mistakes"]]:
        listed = ", ".join(f"{_SUBJECTS[row['topic']]} ({row['decisions']})" for row in thin)
        sentences.append(f"Too few decisions to judge by: {listed}.")
    for row in habits:
        if row in kinds and overall and (pr := row["pr"]) and pr["low"] > overall["mean"]:
            usual = f"PR {pr['mean']:.1f}, against {overall['mean']:.1f} overall"
            sentences.append(f"Play is clearly weaker than usual in {_SUBJECTS[row['topic']]}: {usual}.")
    if not habits:
        return None, [*sentences, "No kind of mistake has come up often enough to say what to study first."]
    # The commonest positions cost much even when they are played well, so the weaker topics come first.
    habits.sort(key=lambda row: not (overall and row["pr"] and row["pr"]["mean"] >= overall["mean"]))
    if costliest := next((row for row in habits if row in cube and habits[0] not in cube), None):
        sentences.append(f"With the cube, most goes in {_cost(costliest)}.")
    return habits[0]["topic"], [*sentences, f"Study first: {_cost(habits[0])}."]


def _cost(row: Topic) -> str:
    mistakes = f"{counted(row['mistakes'], 'mistake')} in {row['decisions']} decisions"
    return f"{_SUBJECTS[row['topic']]}, with {mistakes} and {row['share']:.0%} of all the equity lost"
