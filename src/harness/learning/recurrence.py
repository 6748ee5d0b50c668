def of_mission(history):
    return []
