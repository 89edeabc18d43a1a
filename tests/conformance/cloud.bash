# Points on an ellipsoid, without normals.
objgen sphere | objxform --scale 1,0.8,0.6 | cloudfilter --sample 500 | objconvert --drop normals
