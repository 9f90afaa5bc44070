"""What an analyst would write in place of `covey analyze`, without choosing k or making a report."""

import sys

import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

scaled = StandardScaler().fit_transform(pd.read_csv(sys.argv[1]))
scores = PCA().fit_transform(scaled)
print([KMeans(k, n_init=10, random_state=0).fit(scaled).inertia_ for k in range(2, 9)])
