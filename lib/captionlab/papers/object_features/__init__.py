"""Paper 1: detected objects beside CNN features (Al-Malla, Jafar and Ghneim, 2022)."""
