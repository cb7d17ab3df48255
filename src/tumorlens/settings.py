"""Kedro's project settings."""

from tumorlens.hooks import PlainErrors, ReportIndex, SettingsCheck

HOOKS = (SettingsCheck(), PlainErrors(), ReportIndex())

# The .telemetry file covers a checkout; this covers the installed package.
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry",)

CONFIG_LOADER_ARGS = {
    "base_env": "base",
    "default_run_env": "local",
    # Otherwise an environment that changes one setting would drop the rest of its block.
    "merge_strategy": {"parameters": "soft", "globals": "soft"},
}
