"""Each library's public call for each task.

A task prepares its input outside the clock. It returns the call to time, and a function that turns the call's
result into one number, by which the libraries' answers are compared.
"""

from command_contestants import COMMAND_TASKS
from file_contestants import FILE_TASKS
from kmeans_contestants import KMEANS_TASKS
from method_contestants import METHOD_TASKS
from neural_contestants import NEURAL_TASKS
from pca_contestants import PCA_TASKS
from plot_contestants import PLOT_TASKS
from tree_contestants import TREE_TASKS
from validation_contestants import VALIDATION_TASKS

TASKS = COMMAND_TASKS | FILE_TASKS | KMEANS_TASKS | METHOD_TASKS | NEURAL_TASKS | PCA_TASKS | PLOT_TASKS
TASKS |= TREE_TASKS | VALIDATION_TASKS
