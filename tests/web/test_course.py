"""The lessons as live pages, in Chromium."""

import pytest
from playwright.sync_api import expect

from stepsim._exercises import diagnosis_in, kind_of
from stepsim._lesson import all_lessons

LESSONS = all_lessons()


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
def test_each_lesson_runs_and_fits_a_phone(visit, lesson):
    page = visit(f"{lesson.name}.html", viewport={"width": 320, "height": 740})
    expect(page.locator(".results[data-state=fresh][aria-busy=false] figure:visible").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_lessons_controls_run_it_and_lead_to_the_laboratory(visit):
    page = visit("lesson-09-pipeline.html")
    page.locator("#bench").get_by_label("Schedule").select_option(label="zero-bubble")
    expect(page.locator("[data-term=step]")).to_have_text("270 ms")
    page.click("#to-lab")
    expect(page.locator("#command")).to_contain_text("zero-bubble")


def test_the_engine_marks_both_kinds_of_exercise(visit):
    prediction, goal = visit("lesson-09-pipeline.html").locator("form.exercise").all()
    for answer, mark in (("400 ms", "Not yet. The run gives t_step = 570 ms"), ("0.57 s", "Right")):
        prediction.get_by_role("textbox").fill(answer)
        prediction.get_by_role("textbox").press("Enter")
        expect(prediction.locator(".mark")).to_contain_text(mark)
    goal.get_by_role("slider").press("ArrowRight")
    goal.get_by_role("button").click()
    expect(goal.locator(".mark")).to_contain_text("must be at most 520 ms")
    goal.get_by_label("Schedule").select_option(label="zero-bubble")
    goal.get_by_role("button").click()
    expect(goal.locator(".mark")).to_contain_text("Right")


def test_a_seed_hides_the_same_cause_as_in_the_terminal(visit):
    diagnosis = diagnosis_in(next(block for block in LESSONS[-1].blocks if kind_of(block) == "diagnosis"))
    cause, setting = diagnosis.draw("Ada")
    page = visit("lesson-22-diagnosis.html#seed=Ada")
    expect(page.locator(".results[data-state=fresh]")).to_be_visible()
    assert setting not in page.inner_text("main")
    for choice, mark in ((cause - 1, "Not yet"), (cause, f"Right. The job had {setting}")):
        page.get_by_label(diagnosis.labels[choice]).check()
        page.click("form button")
        expect(page.locator(".mark")).to_contain_text(mark)


def test_a_lesson_reads_without_scripts(visit):
    page = visit("lesson-09-pipeline.html", java_script_enabled=False)
    text = page.inner_text("main")
    assert all(part in text for part in ("330 ms =", "--set workload.training.batch.global", "The answer"))
    assert page.locator("figure img:visible").count() == 2
