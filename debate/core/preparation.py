"""From the user's options to a setup. All that can be checked is checked before any call."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from debate import defaults
from debate.core.persona import Panel, load_panel
from debate.core.protocols import find_protocols, require_repairs
from debate.core.setup import Setup, is_default_model
from debate.core.templates import Templates, bundled_sources, user_sources
from debate.core.transcript import Settings
from debate.errors import InputError
from debate.models.endpoint import Endpoint, resolve
from debate.models.own_parameters import own_parameters
from debate.models.prices import Prices
from debate.options import checked
from debate.options.debate_options import DebateOptions
from debate.records import digest
from debate.referee.calibration import load_calibration
from debate.referee.own_referee import load_referee
from debate.referee.policy import Policy, load_policy
from debate.resources import user_path


def prepare(
    options: DebateOptions,
    *,
    default_panel: str | None = None,
    default_concurrency: int = defaults.CONCURRENCY,
    free_text: bool = False,
    drafts: bool = False,
) -> Setup:
    """Check the options, and return the setup. An option that is None has its default.

    With no panel at all, each debate casts its own. `free_text` says that there are questions
    without choices, and `drafts` that their answers may be mended. That decides the default
    protocol.
    """
    given = checked(DebateOptions, options)
    model = resolve(given.model, given.base_url)
    referee = model.beside(given.referee_model, given.referee_base_url)
    debater = model.beside(given.debater_model, given.debater_base_url)
    referee_name, own_referee = (
        (None, None) if given.referee is None else load_referee(given.referee)
    )
    own_templates = user_sources(given.templates) if given.templates else {}
    protocols = find_protocols(given.protocol, free_text=free_text, drafts=drafts)
    if drafts:
        require_repairs(protocols)
    protocol_name, protocol = protocols[0]
    chosen = default_panel if given.panel is None else given.panel
    panel = load_panel(protocol.panel_by_default if chosen is None else chosen)
    debaters = given.debaters or min(protocol.debaters_by_default, len(panel.personas))
    if debaters > len(panel.personas):
        raise InputError(
            f"The panel has {len(panel.personas)} personas, too few for {debaters} debaters. "
            "Lower --debaters, or give a larger panel."
        )
    own = own_parameters(
        given.max_tokens, given.params or {}, given.headers or {}, (model, referee, debater)
    )
    calibration = load_calibration(given.calibration) if given.calibration else None
    corrections = calibration.examples if calibration else ()
    examples = [e.model_dump(exclude=set() if e.rule else {"rule"}) for e in corrections]
    policy = load_policy(given.policy)
    settings = Settings(
        model=model.name,
        base_url=model.url,
        referee_model=referee.name,
        referee_base_url=referee.url,
        referee=referee_name,
        debater_model=None if debater is model else debater.name,
        debater_base_url=None if debater is model else debater.url,
        panel=None if chosen is None else _panel_name(chosen, panel),
        debaters=debaters,
        loops=protocol.loops_by_default if given.loops is None else given.loops,
        protocol=protocol_name,
        temperature=given.temperature,
        seed=given.seed,
        max_tokens=given.max_tokens,
        params=dict(own.params) or None,
        templates=digest(own_templates)[:8] if own_templates else None,
        threshold=calibration.threshold
        if calibration and given.threshold is None
        else given.threshold,
        calibration=digest(examples)[:8] if examples else None,
        policy=None if policy.is_default else policy.name,
        detector=_uses_detector(given, referee, policy, own_templates),
    )
    return Setup(
        settings=settings,
        model=model,
        referee=referee,
        panel=panel,
        templates=Templates(bundled_sources() | own_templates, policy),
        protocols=protocols,
        debater=None if debater is model else debater,
        own_referee=own_referee,
        calibration=calibration,
        allows_detector=given.detector is not False
        and not _unknown_to_detector(policy, own_templates),
        chosen_concurrency=given.concurrency,
        default_concurrency=default_concurrency,
        retries=given.retries,
        timeout=given.timeout,
        own=own,
        prices=Prices(given.prices or {}),
    )


def with_threshold(options: Mapping[str, Any]) -> Any:
    """The options that were given, with the default threshold unless they bring their own."""
    chosen = {name: value for name, value in options.items() if value is not None}
    return chosen if "calibration" in chosen else {"threshold": defaults.THRESHOLD} | chosen


def _unknown_to_detector(policy: Policy, own_templates: Collection[str]) -> str:
    """It was trained on the default policy, so it may pass text for no other."""
    if not policy.is_default:
        return "another policy"
    is_reworded = "screen" in own_templates or "definition" in own_templates
    return "your own template screen or definition" * is_reworded


def _uses_detector(given: Any, referee: Endpoint, policy: Policy, own: Collection[str]) -> bool:
    other = _unknown_to_detector(policy, own) if given.referee is None else "your own referee"
    if given.detector and other:
        raise InputError(
            f"The detector knows only the default policy, and cannot pass text for {other}. "
            "Leave out --detector."
        )
    if given.detector is None:
        return not other and is_default_model(referee)
    return bool(given.detector)


def _panel_name(chosen: str | Path, panel: Panel) -> str:
    """A bundled panel goes by name. A user's file also by content, so that an edit shows."""
    path = user_path(chosen)
    if not path.is_file():
        return str(chosen).lower()
    return f"{path.stem}@{digest(panel.model_dump(exclude_defaults=True))[:8]}"
