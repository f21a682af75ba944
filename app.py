from ittsdemo.ui.page import launch

if __name__ == "__main__":
    launch()
