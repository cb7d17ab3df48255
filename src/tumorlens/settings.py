"""Kedro's project settings."""

import warnings

from tumorlens.collector import collect_less_often
from tumorlens.hooks.errors import PlainErrors
from tumorlens.hooks.interruptions import Interruptions
from tumorlens.hooks.machines import Machines
from tumorlens.hooks.report_index import ReportIndex
from tumorlens.hooks.settings_check import SettingsCheck

# OmegaConf addresses this to Kedro, and a user can do nothing about it.
warnings.filterwarnings("ignore", "register_new_resolver", module="kedro")

collect_less_often()

HOOKS = (SettingsCheck(), PlainErrors(), Machines(), Interruptions(), ReportIndex())

# The .telemetry file covers a checkout; this covers the installed package.
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-telemetry",)

CONFIG_LOADER_ARGS = {
    "base_env": "base",
    "default_run_env": "local",
    # Otherwise an environment that changes one setting would drop the rest of its block.
    "merge_strategy": {"parameters": "soft", "globals": "soft"},
}
