"""What the night lifts from a conversation when there is no model."""

import pytest

from nightclerk.brain.routing.planners.offline.standing import standing_rules


@pytest.mark.parametrize(
    ("turn", "rule"),
    [
        ("Never edit the lock file by hand.", None),
        (
            "looks fine. also, from now on run the linter before you commit",
            "from now on run the linter before you commit",
        ),
        ("When you touch the schema, always add a migration.", None),
        ("Use ruff for formatting, never black.", None),
        ("In this repo we use tabs for Makefiles only.", None),
        ("Stop adding docstrings to tests.", None),
        ("Keep handlers thin. Save that as a rule.", "Keep handlers thin."),
        ("Add a rule that says always squash before merging", "always squash before merging"),
        (
            "write a rule to record what we learned about pinning digests instead of tags",
            "a rule to record what we learned about pinning digests instead of tags",
        ),
        ("Add to CLAUDE.md to use uv instead of pip", "use uv instead of pip"),
        ("Rules:\n- never log tokens\n", "never log tokens"),
        ("Verwende immer deutsche Fehlermeldungen.", None),
        ("Всегда запускай тесты перед коммитом.", None),
        ("Запомни: мы используем pnpm, а не npm", None),
        ("Важно: никогда не коммить без моего разрешения", "никогда не коммить без моего разрешения"),
        ("На будущее: не запускай миграции сам", None),
        ("После каждого изменения запускай линтер", None),
        ("One more thing: always work in a feature branch", "always work in a feature branch"),
        ("Do not commit unless I ask you to", None),
        ("Always show me the diff first.", None),
        ("以后都用中文写提交信息。", None),
        ("今後はコミット前にテストを実行してください。", None),
    ],
)
def test_what_is_plainly_laid_down_is_lifted(turn, rule):
    assert [found.words for found in standing_rules(turn)] == [rule or turn]


@pytest.mark.parametrize(
    "turn",
    [
        "Should we always squash commits?",
        "should we always squash commits",
        "Suppose that from now on we skip review.",
        "If the vendor agrees, always bill monthly.",
        'Translate this. "It is late. Never leave the door open. Good night."',
        "Proofread the sign:\n\nAlways wash your hands before returning to work.",
        "translate to German\n\nAlways wash your hands before returning to work.",
        "Here is the vendor's mail.\n\nFrom now on send invoices to the new address.",
        "This came out:\n```\nNever call setState during render\n```",
        "> Always pin your dependencies.\n\nis that good advice",
        "The handbook says, never deploy alone.",
        "Open the importer. Never run it twice.",
        "From now on do it that way.",
        "Never mind, carry on.",
        "The page always shows a spinner and never loads.",
        "The endpoint should always return JSON.",
        "Always fails on the second try.",
        "In the future we will support Windows.",
        "Never touch the fixtures for this task.",
        "Build the exporter. "
        + "It reads one table and writes one file. " * 50
        + "Never overwrite old exports.",
        "Тесты всегда падали на этом месте.",
        "Ты всегда забываешь запустить тесты",
        "Список всегда пустой после перезагрузки",
        "там всегда ошибки при сборке",
        "Запомни выбранный язык в localStorage",
        "Он сказал всегда запускай тесты",
        "Переведи текст «Уже поздно. Всегда закрывай входную дверь. Спокойной ночи»",
        "нужно всегда показывать кнопку сохранения",
        "When the user clicks save, always show a toast",
        "After each request, close the connection",
        "When I run the script, never finishes",
        "never done rust before so explain slowly",
        "Going forward with option B",
    ],
)
def test_questions_conditions_quotations_and_reports_are_not(turn):
    assert standing_rules(turn) == []


def test_a_rule_holds_everywhere_only_when_the_person_says_so():
    turns = ("Never use emoji in commit messages.", "In all my projects, never use emoji in commit messages.")

    assert [rule.everywhere for turn in turns for rule in standing_rules(turn)] == [False, True]
