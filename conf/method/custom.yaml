name: custom
n: 3            # the window is about 1/n of the short side; inf: one pixel
s: 19           # samples kept per pixel
masks: null     # a folder or archive of masks or grey maps, in <category>/<video>/
detector: null  # or module.Class
options: {}     # its keywords, such as +method.options.rate=0.1
