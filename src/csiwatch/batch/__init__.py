"""One job over many files, on this machine's cores or a Dask cluster. It knows nothing of CSI."""

from csiwatch.batch.files import expand
from csiwatch.batch.runner import run
from csiwatch.batch.tasks import Outcome

__all__ = ["Outcome", "expand", "run"]
