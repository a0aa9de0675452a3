"""The command's exit statuses."""

DONE, FAILED, WRONG_CALL, INTERRUPTED = 0, 1, 2, 130

MEANINGS = {
    DONE: "The work is done. Also where `--minutes` ended a training, or edited files were kept.",
    FAILED: "Bad input, or work that could not be done. Also a tile that `check` refuses, and a "
    "folder or batch of which any part failed.",
    WRONG_CALL: "An option is unknown, out of range, or at odds with another.",
    INTERRUPTED: "Ctrl-C or SIGTERM. A training that has begun still writes its model.",
}
