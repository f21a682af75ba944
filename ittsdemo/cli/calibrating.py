"""`ittsdemo calibrate`."""

from pathlib import Path

import ittsdemo
from ittsdemo.cli.shared import READING, Options, describe, print_json, read_list
from ittsdemo.cli.terminal import ProgressBars, note
from ittsdemo.runtime.errors import InputError


def calibrate(options: Options, progress: ProgressBars) -> int:
    from ittsdemo.calibrate.resolve import keep
    from ittsdemo.models.registry import load_model
    from ittsdemo.steering.calibration import check_calibration_file
    from ittsdemo.steering.settings import available_settings

    out = options.pop("out", None)
    if out and Path(out).is_dir():
        raise InputError(f"{out} is a folder, and --out takes a file.")
    if out:
        check_calibration_file(Path(out))
    if "dev" in options:
        options["dev"] = read_list(options["dev"], options)
        describe(options["dev"])
    elif options.keys() & READING:
        raise InputError(
            "--column, --template, --sheet, --header-row and --text describe a --dev list, and none was given."
        )
    calibration = ittsdemo.run_calibration(**options, progress=progress)
    progress.close()
    if out:
        calibration.save(out)
    path, is_default = (out, False) if out else keep(calibration, load_model(options.get("model")))
    shown, evidence = (
        ("female_pct", "e_agg", "e_macro", "e_worst", "descriptor_sd", "worst_descriptors"),
        calibration.evidence,
    )
    result = {
        "file": str(path),
        "default": is_default,
        "recommended": calibration.recommended,
        "alpha": calibration.alpha,
        "settings": available_settings(calibration),
        "dev": next((each for each in evidence.get("candidates", ()) if each["alpha"] == calibration.alpha), None),
        "held_out": {name: {key: each.get(key) for key in shown} for name, each in evidence["held_out"].items()},
        "comparison": evidence["comparison"],
        "notes": calibration.notes,
    }
    print_json(result)
    note(" ".join(calibration.notes))
    return 0 if calibration.status == "measured" else 1
