"""Why a row of the survey is under the goal, or grows faster than its input."""

REASONS: dict[str, str] = {}
